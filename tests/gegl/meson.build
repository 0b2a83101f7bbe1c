if not is_variable('gegl_dep') or not gegl_dep.found()
  subdir_done()
endif

executable('slider-bench', 'slider_bench.c', dependencies: gegl_dep)

shared_module('sample', 'sample_plugin.c', name_prefix: '', dependencies: core_dep)
