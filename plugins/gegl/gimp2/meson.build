gimp_dep = dependency('gimpui-2.0', version: '>= 2.10', required: get_option('gimp'),
  include_type: 'system',
)
if gimp_dep.found()
  executable('pixtally', 'dialog.c', 'job.c', 'options.c', 'procedures.c',
    include_directories: includes,
    dependencies: [gimp_dep, gegl_dep, math_dep],
    install: true,
    install_dir: 'lib/gimp/2.0/plug-ins/pixtally',
    install_tag: 'gimp',
  )
endif
