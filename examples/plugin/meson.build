project('example-plugins', 'c', default_options: ['c_std=c11', 'optimization=3'])

foreach name : ['solarize', 'preview']
  shared_module(name, name + '.c',
    name_prefix: '',
    dependencies: dependency('pixtally'),
    gnu_symbol_visibility: 'hidden',
  )
endforeach
