// Times CUB on the library's jobs: library_cub [JOB...]. It prints each job's name and microseconds.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <string>
#include <vector>

constexpr int N = 1 << 27;
constexpr int BINS = 256;

void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    fprintf(stderr, "error: %s\n", cudaGetErrorString(status));
    exit(1);
}

template <typename T> T* allocate(size_t count) {
    T* address;
    check(cudaMalloc(&address, count * sizeof(T)));
    return address;
}

// The numbers of src/bin/library/inputs.py, for seed 0.
__global__ void make_inputs(unsigned* words, float* uniform) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned long long mixed = (i + 1ull) * 0x9E3779B97F4A7C15ull;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9ull;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EBull;
    words[i] = mixed >> 32;
    uniform[i] = (words[i] >> 8) * 0x1p-24f;
}

// The method of peers.py.
template <typename Launch> float microseconds(Launch launch) {
    cudaEvent_t start, stop;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
    std::vector<float> batches(7);
    for (float& milliseconds : batches) {
        launch();
        check(cudaEventRecord(start));
        for (int i = 0; i < 10; i++) launch();
        check(cudaEventRecord(stop));
        check(cudaEventSynchronize(stop));
        check(cudaEventElapsedTime(&milliseconds, start, stop));
    }
    std::sort(batches.begin(), batches.end());
    return batches[3] * 100;
}

int main(int count, char** arguments) {
    const std::vector<std::string> picked(arguments + 1, arguments + count);
    // CUB's scratch space is allocated before the clock starts.
    const auto job = [&](const char* name, auto routine) {
        if (!picked.empty() && std::find(picked.begin(), picked.end(), name) == picked.end()) return;
        size_t bytes = 0;
        check(routine(nullptr, bytes));
        char* scratch = allocate<char>(bytes);
        printf("%s %.1f\n", name, microseconds([&] { check(routine(scratch, bytes)); }));
        check(cudaFree(scratch));
    };

    unsigned *words = allocate<unsigned>(N), *words_out = allocate<unsigned>(N);
    float *x = allocate<float>(N), *out = allocate<float>(N);
    make_inputs<<<N / 256, 256>>>(words, x);

    job("sum", [&](void* scratch, size_t& bytes) { return cub::DeviceReduce::Sum(scratch, bytes, x, out, N); });
    job("argmax", [&](void* scratch, size_t& bytes) {
        return cub::DeviceReduce::ArgMax(scratch, bytes, x, out, words_out, N);
    });
    job("scan", [&](void* scratch, size_t& bytes) { return cub::DeviceScan::InclusiveSum(scratch, bytes, x, out, N); });
    job("histogram", [&](void* scratch, size_t& bytes) {
        return cub::DeviceHistogram::HistogramEven(scratch, bytes, x, words_out, BINS + 1, 0.0f, 1.0f, N);
    });
    job("histogram_u32", [&](void* scratch, size_t& bytes) {
        return cub::DeviceHistogram::HistogramEven(scratch, bytes, words, words_out, BINS + 1, 0u, ~0u, N);
    });
    job("sort", [&](void* scratch, size_t& bytes) {
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, words, words_out, N);
    });
    job("sort_pairs", [&](void* scratch, size_t& bytes) {
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, x, out, words, words_out, N);
    });
}
