cli_includes = include_directories('.')
cli_deps = [support_dep]

# Linked whole, as nothing refers to a command: each registers itself.
cli_lib = static_library('cli',
  run_command(find_files, 'cli/**/*.c', '!cli/main.c', check: true).stdout().split(),
  dependencies: cli_deps,
)
cli_dep = declare_dependency(
  link_whole: cli_lib,
  include_directories: cli_includes,
  dependencies: cli_deps,
)

library_from_program = run_command(python, '-c',
  'import os, sys; print(os.path.relpath(*sys.argv[1:]))',
  get_option('prefix') / get_option('libdir'), get_option('prefix') / get_option('bindir'),
  check: true,
).stdout().strip()

pixtally = executable('pixtally', 'main.c',
  dependencies: [cli_dep, core_dep, io_dep],
  install: true,
  install_rpath: '$ORIGIN' / library_from_program,
)
meson.override_find_program('pixtally', pixtally)

if meson.can_run_host_binaries()
  subdir('help')
endif
