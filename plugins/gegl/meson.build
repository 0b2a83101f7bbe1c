gegl_dep = dependency('gegl-0.4', version: '>= 0.4.22', required: get_option('gegl'),
  include_type: 'system',
)
if not gegl_dep.found()
  subdir_done()
endif

# GEGL loads every module under a folder, so no other may be built below this one.
shared_module('pixtally',
  'boxes.c', 'encoding.c', 'gimp_graph.c', 'guard.c', 'keys.c', 'layer.c', 'module.c',
  'operation.c', 'plotting.c', 'properties.c', 'registration.c', 'render.c', 'wording.c',
  name_prefix: '',
  dependencies: [core_dep, support_dep, gegl_dep, xxhash_headers],
  gnu_symbol_visibility: 'hidden',
  # GEGL closes and reopens modules, and the types registered here must stay.
  link_args: cc.get_supported_link_arguments('-Wl,-z,nodelete'),
  install: true,
  install_dir: get_option('libdir') / 'gegl-0.4',
  install_rpath: '$ORIGIN/..',
  install_tag: 'gegl',
)

subdir('gimp2')

if get_option('gimp').allowed()
  install_subdir('gimp3',
    strip_directory: true,
    exclude_directories: ['__pycache__', 'pixtally_gimp/__pycache__'],
    install_dir: 'lib/gimp/3.0/plug-ins/pixtally',
    install_tag: 'gimp3',
  )
endif
