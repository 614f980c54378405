install_subdir(
  meson.current_source_dir(),
  install_dir: py.get_install_dir(),
  install_tag: 'python-runtime',
  exclude_directories: ['_core', '__pycache__', '_inputs/__pycache__', 'bounds/__pycache__', 'experiments/__pycache__'],
  exclude_files: ['meson.build', 'capi.pyx'],
)

cython_args = [
  '-I', meson.project_source_root(),
  '-Xboundscheck=' + get_option('boundscheck').to_string('True', 'False'),
  '--shared=fairpool._core._cyutility',
  '-Xwraparound=False',
  '-Xcdivision=True',
  '-Xinitializedcheck=False',
  '-Xauto_pickle=False',
]
c_args = ['-fno-math-errno']

py.extension_module(
  'capi',
  'capi.pyx',
  cython_args: cython_args,
  dependencies: [kernels, openmp],
  subdir: 'fairpool',
  install: true,
)

subdir('_core')
