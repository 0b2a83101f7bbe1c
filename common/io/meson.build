io_deps = [
  support_dep,
  dependency('libpng', version: '>= 1.6.32', include_type: 'system'),
  dependency('libjpeg', include_type: 'system'),
  dependency('libisal', include_type: 'system'),
  dependency('expat'),
  dependency('zlib', include_type: 'system'),
]

# These are loaded on first use, by the soname that goes with their headers.
loaded_on_use = {
  'tiff': dependency('libtiff-4', version: '>= 4.5', include_type: 'system'),
}
absent_codecs = []
foreach name, version : {'webp': '>= 1.2', 'avif': '>= 0.11', 'heif': '>= 1.15'}
  library = dependency('lib' + name, version: version, include_type: 'system',
    required: get_option(name))
  if library.found()
    loaded_on_use += {name: library}
  else
    foreach source : ['library', 'read', 'write']
      absent_codecs += '!common/io/@0@/@1@.c'.format(name, source)
    endforeach
  endif
endforeach
sonames = []
foreach name, library : loaded_on_use
  path = library.get_variable('libdir') / 'lib@0@.so'.format(name)
  dynamic = run_command('readelf', '--dynamic', path, env: {'LC_ALL': 'C'}, check: true).stdout()
  soname = dynamic.split('soname: [')[1].split(']')[0]
  sonames += '-DPT_@0@_SONAME="@1@"'.format(name.to_upper(), soname)
  # The linker drops it, unless a call bypasses the loader.
  io_deps += library
endforeach

io_lib = static_library('io',
  '../base/os_output.c',
  run_command(find_files, 'common/io/**/*.c', 'common/jobs/**/*.c', absent_codecs,
    check: true).stdout().split(),
  report_page, perceptual_kernel,
  c_args: sonames,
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
  install: not get_option('wheel'),
  install_rpath: '$ORIGIN',
)
io_dep = declare_dependency(link_with: libpixtally_io, dependencies: core_dep)
