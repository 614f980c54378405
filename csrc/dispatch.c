#include "kernels.h"

extern const fp_kernels fp_kernels_portable, fp_kernels_avx2;

const fp_kernels *fp_select_kernels(int portable) {
#ifdef FP_HAVE_AVX2
    if (!portable && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return &fp_kernels_avx2;
#endif
    (void)portable;
    return &fp_kernels_portable;
}
