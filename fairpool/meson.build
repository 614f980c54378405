# Every file here is installed, in any subfolder, apart from byte-code caches and the sources of
# compiled modules. Meson cannot exclude by pattern, so Python finds the caches.
caches = run_command(
  py, '-I', '-c',
  'import glob, sys; print(*glob.glob("**/__pycache__", root_dir=sys.argv[1], recursive=True))',
  meson.current_source_dir(),
  check: true,
).stdout().split()

install_subdir(
  meson.current_source_dir(),
  install_dir: py.get_install_dir(),
  install_tag: 'python-runtime',
  exclude_directories: ['_core'] + caches,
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
