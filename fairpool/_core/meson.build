py.install_sources(
  '__init__.py', 'labels.pyi', 'malfare.pyi', 'minimum.pyi', 'objective.pyi', 'region.pyi',
  'risks.pyi', 'rows.pyi', 'supremum.pyi', 'team.pyi',
  subdir: 'fairpool/_core',
)

foreach name : [
  'arena', 'ball', 'descent', 'face', 'labels', 'local_model', 'malfare', 'minimum', 'objective',
  'quadratic', 'region', 'risks', 'rows', 'supremum', 'team',
]
  py.extension_module(
    name,
    name + '.pyx',
    cython_args: cython_args,
    c_args: c_args,
    dependencies: [kernels, openmp],
    subdir: 'fairpool/_core',
    install: true,
  )
endforeach
