instruction_sets = {'portable': []}
dispatch_args = []
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {
    'avx2': ['-mavx2', '-mfma'],
    'avx512': ['-mavx512f', '-mavx512dq', '-mfma'],
  }
  dispatch_args += '-DFP_X86_64'
endif

kernel_sets = []
foreach name, flags : instruction_sets
  c_args = flags + ['-DFP_SET=' + name, '-ffp-contract=fast']
  c_args += ['-fno-trapping-math', '-fno-math-errno']
  kernel_sets += [
    static_library(
      name + '_double',
      [
        'kernels.c', 'matrices.c', 'streaming.c', 'sum_losses.c', 'summaries.c', 'tables.c',
        'terms.c',
      ],
      c_args: c_args,
      dependencies: ieee_arithmetic,
      gnu_symbol_visibility: 'hidden',
    ),
    static_library(
      name + '_single',
      'sum_losses.c',
      c_args: c_args + '-DFP_SINGLE',
      dependencies: ieee_arithmetic,
      gnu_symbol_visibility: 'hidden',
    ),
  ]
endforeach

kernels = declare_dependency(
  include_directories: '.',
  dependencies: [libm, ieee_arithmetic],
  link_with: static_library(
    'kernels',
    'dispatch.c',
    c_args: dispatch_args,
    link_with: kernel_sets,
    gnu_symbol_visibility: 'hidden',
  ),
)
