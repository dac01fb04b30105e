//! Fragment

// What one lane holds of a warp's matrix.
template <class T, int N> struct Fragment { T item[N]; };
//! distribute

// Lanes 8q to 8q + 7 give the rows of a matrix, or its columns. Word q is this lane's pair of it.
__device__ inline Fragment<u32, 4> distribute(bool transposed, Fragment<u16, 8> line) {
    Fragment<u32, 4> pairs = {};
    for (int quarter = 0; quarter < 4; ++quarter) {
        for (int side = 0; side < 2; ++side) {
            const int row = lane_id() / 4, column = lane_id() % 4 * 2 + side;
            for (int i = 0; i < 8; ++i) {
                const int source = 8 * quarter + (transposed ? column : row);
                const u32 bits = __shfl_sync(~0u, u32(line.item[i]), source);
                if (i == (transposed ? row : column)) pairs.item[quarter] |= bits << 16 * side;
            }
        }
    }
    return pairs;
}
//! distribute_bytes

__device__ inline Fragment<u32, 4> distribute_bytes(Fragment<i8, 16> bytes) {
    Fragment<u16, 8> line;
    memcpy(&line, &bytes, sizeof line);
    return distribute(false, line);
}
//! product_f16

// A warp's a @ b + c on tensor cores, for 16 rows, 8 columns and a depth of 16.
__device__ inline Fragment<float, 4> product_f16(Fragment<u32, 4> a, Fragment<u32, 2> b,
                                                 Fragment<float, 4> c) {
    for (int step = 0; step < 2; ++step) {
        asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
                     "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                     : "+f"(c.item[0]), "+f"(c.item[1]), "+f"(c.item[2]), "+f"(c.item[3])
                     : "r"(a.item[2 * step]), "r"(a.item[2 * step + 1]), "r"(b.item[step]));
    }
    return c;
}
//! product_bf16

// A warp's a @ b + c, for 16 rows, 8 columns and a depth of 16. Turing's tensor cores lack the type.
__device__ inline Fragment<float, 4> product_bf16(Fragment<u32, 4> a, Fragment<u32, 2> b,
                                                  Fragment<float, 4> c) {
#if __CUDA_ARCH__ >= 800
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(c.item[0]), "+f"(c.item[1]), "+f"(c.item[2]), "+f"(c.item[3])
                 : "r"(a.item[0]), "r"(a.item[1]), "r"(a.item[2]), "r"(a.item[3]),
                   "r"(b.item[0]), "r"(b.item[1]));
#else
    for (int at = 0; at < 4; ++at) {
        const int row = lane_id() / 4, column = lane_id() % 4 * 2 + at % 2;
        for (int pair = 0; pair < 8; ++pair) {
            const u32 left = __shfl_sync(~0u, a.item[pair / 4 * 2 + at / 2], 4 * row + pair % 4);
            const u32 right = __shfl_sync(~0u, b.item[pair / 4], 4 * column + pair % 4);
            const float2 s = floats_bf16(left), t = floats_bf16(right);
            c.item[at] = fmaf(s.y, t.y, fmaf(s.x, t.x, c.item[at]));
        }
    }
#endif
    return c;
}
//! product_i8

// A warp's a @ b + c on tensor cores, for 16 rows, 8 columns and a depth of 32.
__device__ inline Fragment<int, 4> product_i8(Fragment<u32, 4> a, Fragment<u32, 2> b,
                                              Fragment<int, 4> c) {
    for (int step = 0; step < 4; ++step) {
        int* sums = c.item + step % 2 * 2;
        asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
                     : "+r"(sums[0]), "+r"(sums[1]) : "r"(a.item[step]), "r"(b.item[step / 2]));
    }
    return c;
}
