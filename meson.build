project(
  'fairpool',
  'c', 'cython',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.3',
  default_options: ['buildtype=release', 'c_std=gnu11'],
)

py = import('python').find_installation(pure: false)
cc = meson.get_compiler('c')
libm = cc.find_library('m', required: false)
openmp = dependency('openmp', required: get_option('openmp'))

subdir('csrc')
subdir('fairpool')
