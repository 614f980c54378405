instruction_sets = {'portable': []}
dispatch_args = []
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {'avx2': ['-mavx2', '-mfma']}
  dispatch_args += '-DFP_HAVE_AVX2'
endif

kernel_sets = []
foreach name, flags : instruction_sets
  kernel_sets += static_library(
    'kernels_' + name,
    'kernels.c',
    c_args: flags + ['-DFP_KERNELS=' + name, '-ffp-contract=fast', '-fno-trapping-math'],
    gnu_symbol_visibility: 'hidden',
  )
endforeach

kernels = declare_dependency(
  include_directories: '.',
  dependencies: libm,
  link_with: static_library(
    'kernels',
    'dispatch.c',
    c_args: dispatch_args,
    link_with: kernel_sets,
    gnu_symbol_visibility: 'hidden',
  ),
)
