py.install_sources(
  '__init__.py', 'axes.pyi', 'bets.pyi', 'copies.pyi', 'entries.pyi', 'face.pyi', 'labels.pyi',
  'malfare.pyi', 'minimum.pyi', 'objective.pyi', 'panels.pyi', 'penalty.pyi', 'priors.pyi',
  'region.pyi', 'risks.pyi', 'rows.pyi', 'scales.pyi', 'scouting.pyi', 'search.pyi', 'shapes.pyi',
  'softening.pyi', 'status.pyi', 'stream.pyi', 'supremum.pyi', 'team.pyi', 'terms.pyi',
  subdir: 'fairpool/_core',
)

# One copy of Cython's memory-view code for all modules: half the build time.
py.extension_module(
  '_cyutility',
  custom_target(
    output: '_cyutility.c',
    command: [meson.get_compiler('cython').cmd_array(), '-3', '--generate-shared=@OUTPUT@'],
  ),
  dependencies: ieee_arithmetic,
  subdir: 'fairpool/_core',
  install: true,
)

foreach name : [
  'arena', 'axes', 'ball', 'bets', 'copies', 'descent', 'entries', 'face', 'labels', 'local_model',
  'malfare', 'minimum', 'objective', 'panels', 'penalty', 'priors', 'quadratic', 'region', 'risks',
  'rows', 'scales', 'scouting', 'search', 'secants', 'shapes', 'softening', 'source', 'status',
  'stepper', 'stream', 'supremum', 'sweeps', 'team', 'terms',
]
  py.extension_module(
    name,
    name + '.pyx',
    cython_args: cython_args,
    c_args: c_args,
    dependencies: [kernels, openmp, libdl],
    subdir: 'fairpool/_core',
    install: true,
  )
endforeach
