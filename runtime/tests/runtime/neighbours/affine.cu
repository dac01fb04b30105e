// affine.ptx is from `nvcc --ptx -arch=compute_75 affine.cu`, its `.version` lowered for old drivers.

struct Line {
    double slope;
    int first, count;
};

// y = slope * x + shift + offsets, reversed through dynamic shared memory. `offsets` may be null.
extern "C" __global__ void affine(signed char shift, Line line, const float* x, const float* offsets,
                                  float* y) {
    extern __shared__ float staged[];
    int i = threadIdx.x;
    if (i < line.count) {
        staged[i] = line.slope * x[line.first + i] + shift + (offsets ? offsets[i] : 0.0f);
    }
    __syncthreads();
    if (i < line.count) y[i] = staged[line.count - 1 - i];
}

extern "C" __global__ void nothing() {}
