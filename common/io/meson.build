io_deps = [
  support_dep,
  dependency('libpng', version: '>= 1.6.32', include_type: 'system'),
  dependency('libtiff-4', version: '>= 4.5', include_type: 'system'),
  dependency('libjpeg', include_type: 'system'),
  dependency('libisal', include_type: 'system'),
  dependency('lcms2', include_type: 'system'),
  dependency('expat'),
  dependency('jansson'),
  dependency('zlib', include_type: 'system'),
]

io_lib = static_library('io',
  '../base/os_file.c',
  run_command(find_files, 'common/io/**/*.c', check: true).stdout().split(),
  dependencies: io_deps,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

# For tests that reach below the public interface. They bring the core themselves.
io_static_dep = declare_dependency(link_with: io_lib, dependencies: io_deps)

libpixtally_io = shared_library('pixtally-io',
  link_whole: io_lib,
  dependencies: [core_dep, io_deps],
  link_args: library_link_args,
  link_depends: version_script,
  version: meson.project_version(),
  install: true,
  install_rpath: '$ORIGIN',
)
io_dep = declare_dependency(link_with: libpixtally_io, dependencies: core_dep)
