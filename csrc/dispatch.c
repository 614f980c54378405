#include "kernels.h"

extern const fp_kernels fp_kernels_portable, fp_kernels_avx2, fp_kernels_avx512;

int fp_supported_kernels(const fp_kernels *sets[FP_KERNEL_SETS]) {
    int count = 0;
#ifdef FP_X86_64
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq"))
        sets[count++] = &fp_kernels_avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        sets[count++] = &fp_kernels_avx2;
#endif
    sets[count++] = &fp_kernels_portable;
    return count;
}
