// What the CUDA peers share: files, copies on the device, and timing between two events.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

namespace {

constexpr int copies = 3, runs = 101;

void check(cudaError_t code) {
    if (code != cudaSuccess) {
        std::cerr << cudaGetErrorString(code) << '\n';
        std::exit(2);
    }
}

template <class T> T *upload(const std::vector<T> &values) {
    T *memory;
    check(cudaMalloc(&memory, values.size() * sizeof(T)));
    check(cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
    return memory;
}

template <class T> std::vector<T> download(const T *memory, size_t count) {
    std::vector<T> values(count);
    check(cudaMemcpy(values.data(), memory, count * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
}

template <class T> std::vector<T> load(const char *path, size_t count) {
    std::vector<T> values(count);
    if (!std::ifstream(path).read(reinterpret_cast<char *>(values.data()), count * sizeof(T)))
        std::exit(2);
    return values;
}

void save(const char *path, const std::vector<int> &values) {
    std::ofstream(path).write(reinterpret_cast<const char *>(values.data()),
                              values.size() * sizeof(int));
}

// `run` takes the library's scratch space, its size, and the number of a copy.
template <class Run> void measure(Run run) {
    size_t bytes = 0;
    check(run(nullptr, bytes, 0));
    void *scratch = upload(std::vector<char>(bytes));
    cudaEvent_t start, end;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));
    std::vector<float> times(runs);
    for (int i = -copies; i < runs; i++) {
        check(cudaEventRecord(start));
        check(run(scratch, bytes, (i + copies) % copies));
        check(cudaEventRecord(end));
        check(cudaEventSynchronize(end));
        check(cudaEventElapsedTime(&times[std::max(i, 0)], start, end));
    }
    std::sort(times.begin(), times.end());
    std::cout << times[runs / 2] << '\n';
}

template <class T> std::vector<T *> copies_of(const std::vector<T> &values) {
    std::vector<T *> list;
    for (int i = 0; i < copies; i++)
        list.push_back(upload(values));
    return list;
}

} // namespace
