# It has the loader's own name, so that it also works through LD_LIBRARY_PATH.
shared_module('OpenCL', 'mock_loader.c',
  name_suffix: 'so.1',
  include_directories: includes,
  dependencies: cc.find_library('dl', required: false),
  override_options: ['optimization=1'],
)

executable('host', 'host.c',
  dependencies: [io_dep, math_dep, threads_dep],
  override_options: ['optimization=1'],
)
