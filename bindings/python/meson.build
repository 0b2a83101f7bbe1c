# The build imports the extension to write its stubs, which a sanitized or foreign one prevents.
python_wanted = get_option('python').disable_auto_if(
  meson.is_subproject() or meson.is_cross_build() or get_option('b_sanitize') != 'none',
)
python_dep = python_installation.dependency(required: python_wanted, include_type: 'system')
if python_dep.found() and python_wanted.allowed()
  extension_sources = files(
    'extension/call.c', 'extension/chain.c', 'extension/context.c', 'extension/describe.c',
    'extension/frames.c', 'extension/jobs.c', 'extension/module.c', 'extension/points.c',
    'extension/run.c',
  )
  subdir('pixtally')
endif
