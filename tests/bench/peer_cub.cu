// Times CUB for the benchmark suite: peer-cub histogram|scan|compact WIDTH HEIGHT INPUT RESULT
#include <cub/cub.cuh>

#include "peer_cuda.cuh"

int main(int argc, char **words) {
    if (argc != 6)
        return 2;
    std::string operation = words[1];
    int count = std::stoi(words[2]) * std::stoi(words[3]);
    if (operation == "histogram") {
        auto in = copies_of(load<unsigned char>(words[4], count));
        int *bins = upload(std::vector<int>(256));
        measure([&](void *scratch, size_t &bytes, int copy) {
            return cub::DeviceHistogram::HistogramEven(scratch, bytes, in[copy], bins, 257, 0, 256,
                                                       count);
        });
        save(words[5], download(bins, 256));
        return 0;
    }
    auto values = load<int>(words[4], count);
    auto in = copies_of(values), out = copies_of(values);
    if (operation == "scan") {
        measure([&](void *scratch, size_t &bytes, int copy) {
            return cub::DeviceScan::InclusiveSum(scratch, bytes, in[copy], out[copy], count);
        });
    } else {
        std::vector<unsigned char> odd(count);
        std::transform(values.begin(), values.end(), odd.begin(), [](int v) { return v & 1; });
        auto flags = copies_of(odd);
        int *kept = upload(std::vector<int>(1));
        measure([&](void *scratch, size_t &bytes, int copy) {
            return cub::DeviceSelect::Flagged(scratch, bytes, in[copy], flags[copy], out[copy],
                                              kept, count);
        });
        count = download(kept, 1)[0];
    }
    save(words[5], download(out[0], count));
}
