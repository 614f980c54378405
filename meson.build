project(
  'fairpool',
  'c', 'cython',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>=1.3',
  default_options: ['buildtype=release', 'c_std=gnu11'],
)

py = import('python').find_installation(pure: false)
cc = meson.get_compiler('c')

# Older compilers lack OpenMP 5.0's omp_pause_resource_all; others lack the kernels' vector types.
if cc.get_id() not in ['gcc', 'clang'] or cc.version().version_compare('<9')
  error(
    'fairpool needs GCC 9 or Clang 9, or later, and found @0@ @1@.'.format(cc.get_id(), cc.version()),
    'Name another compiler in the environment variable CC.',
  )
endif

libm = cc.find_library('m', required: false)
openmp = dependency('openmp', required: get_option('openmp'))
libdl = dependency('dl')

# The kernels and the rounding allowances need IEEE arithmetic, whatever CFLAGS asks for. A
# dependency's flags follow the user's, and so win. When linking, they keep out the start-up file
# that makes the whole process flush tiny numbers to zero. Only a later -O cancels -Ofast.
no_fast_math = ['-fno-fast-math', '-fno-unsafe-math-optimizations']
ieee_arithmetic = declare_dependency(
  compile_args: no_fast_math + ('-Ofast' in get_option('c_args') ? ['-O3'] : []),
  link_args: no_fast_math + ['-O3'] + cc.get_supported_link_arguments('-mno-daz-ftz'),
)

subdir('csrc')
subdir('fairpool')
