// Times NPP for the benchmark suite: peer-npp histogram|integral|label WIDTH HEIGHT INPUT RESULT
#include <nppi_filtering_functions.h>
#include <nppi_statistics_functions.h>

#include "peer_cuda.cuh"

static NppStreamContext default_stream() {
    cudaDeviceProp device;
    check(cudaGetDeviceProperties(&device, 0));
    NppStreamContext stream{};
    stream.nMultiProcessorCount = device.multiProcessorCount;
    stream.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
    stream.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
    stream.nSharedMemPerBlock = device.sharedMemPerBlock;
    stream.nCudaDevAttrComputeCapabilityMajor = device.major;
    stream.nCudaDevAttrComputeCapabilityMinor = device.minor;
    return stream;
}

static void label(const std::vector<Npp8u *> &in, NppiSize size, const char *result) {
    size_t pixels = size_t(size.width) * size.height;
    auto out = copies_of(std::vector<int>(pixels));
    NppStreamContext stream = default_stream();
    measure([&](void *scratch, size_t &bytes, int copy) {
        int needed = 0;
        NppStatus status =
            scratch ? nppiLabelMarkersUF_8u32u_C1R_Ctx(
                          in[copy], size.width, reinterpret_cast<Npp32u *>(out[copy]),
                          4 * size.width, size, nppiNormInf, static_cast<Npp8u *>(scratch), stream)
                    : nppiLabelMarkersUFGetBufferSize_32u_C1R(size, &needed);
        bytes = needed;
        return status == NPP_SUCCESS ? cudaSuccess : cudaErrorUnknown;
    });
    save(result, download(out[0], pixels));
}

int main(int argc, char **words) {
    if (argc != 6)
        return 2;
    NppiSize size{std::stoi(words[2]), std::stoi(words[3])};
    NppStreamContext stream = default_stream();
    auto in = copies_of(load<Npp8u>(words[4], size_t(size.width) * size.height));
    if (std::string(words[1]) == "label") {
        label(in, size, words[5]);
        return 0;
    }
    bool counts = std::string(words[1]) == "histogram";
    size_t values = counts ? 256 : size_t(size.width + 1) * (size.height + 1);
    auto out = copies_of(std::vector<int>(values));
    measure([&](void *scratch, size_t &bytes, int copy) {
        NppStatus status;
        if (!scratch)
            status = nppiHistogramEvenGetBufferSize_8u_C1R_Ctx(size, 257, &bytes, stream);
        else if (counts)
            status = nppiHistogramEven_8u_C1R_Ctx(in[copy], size.width, size, out[copy], 257, 0,
                                                  256, static_cast<Npp8u *>(scratch), stream);
        else
            status = nppiIntegral_8u32s_C1R_Ctx(in[copy], size.width, out[copy],
                                                4 * (size.width + 1), size, 0, stream);
        return status == NPP_SUCCESS ? cudaSuccess : cudaErrorUnknown;
    });
    save(words[5], download(out[0], values));
}
