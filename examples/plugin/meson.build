project('solarize', 'c', default_options: ['c_std=c11', 'optimization=3'])

shared_module('solarize', 'solarize.c',
  name_prefix: '',
  dependencies: dependency('pixtally'),
  gnu_symbol_visibility: 'hidden',
)
