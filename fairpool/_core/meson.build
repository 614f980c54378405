py.install_sources(
  '__init__.py', 'bets.pyi', 'copies.pyi', 'entries.pyi', 'labels.pyi', 'malfare.pyi',
  'minimum.pyi', 'objective.pyi', 'region.pyi', 'risks.pyi', 'rows.pyi', 'status.pyi',
  'supremum.pyi', 'team.pyi',
  'penalty.pyi', 'softening.pyi', 'stream.pyi', 'sweeps.pyi', 'scales.pyi', 'search.pyi',
  'panels.pyi', 'priors.pyi', 'scouting.pyi', 'terms.pyi',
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
  'arena', 'ball', 'bets', 'copies', 'descent', 'entries', 'face', 'labels', 'local_model',
  'malfare', 'minimum', 'objective', 'quadratic', 'region', 'risks', 'rows', 'source', 'status',
  'supremum', 'team',
  'penalty', 'secants', 'softening', 'stepper', 'stream', 'sweeps', 'scales', 'search',
  'panels', 'priors', 'scouting', 'terms',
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
