# Only the header is needed to build: base/lcms.c opens the library when it is first used.
lcms_headers = dependency('lcms2', include_type: 'system').partial_dependency(compile_args: true)

# Helpers of which each library and program that uses them has its own copy.
support_deps = [
  glib_dep, jansson_dep, math_dep, threads_dep, lcms_headers,
  cc.find_library('dl', required: false),
]
support_lib = static_library('support',
  'base/color_transform.c', 'base/error_file.c', 'base/escape.c', 'base/lcms.c', 'base/library.c',
  'base/meaning.c', 'base/os.c', 'base/os_input.c', 'base/profile.c', 'base/text.c',
  'base/turned_copy.c', 'base/value.c', 'base/whole_file.c', 'base/words.c',
  include_directories: includes,
  dependencies: support_deps,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
support_dep = declare_dependency(
  link_with: support_lib,
  include_directories: includes,
  dependencies: support_deps,
)

filter_sources = run_command(find_files, 'plugins/**/*.c', '!plugins/gegl/**/*.c',
  check: true,
).stdout().split()
builtin_list = custom_target('builtin_list',
  input: filter_sources,
  output: 'builtin_list.c',
  command: [python, files('../tools/generate/list_builtins.py'), '@OUTPUT@', '@INPUT@'],
)

# Only cairo's header is needed to build: plot/raster.c opens the library when it is first used.
cairo_headers = dependency('cairo', include_type: 'system').partial_dependency(compile_args: true)

# xxHash is compiled in from its header.
xxhash_headers = dependency('libxxhash', include_type: 'system').partial_dependency(compile_args: true)

core_deps = [support_dep, dependency('expat'), cairo_headers, xxhash_headers]
core_sources = files(
  'base/copy.c', 'base/error.c', 'base/fault.c', 'base/format.c', 'base/memory.c', 'base/message.c',
  'base/simd.c', 'base/spill.c', 'base/workers.c',
) + run_command(find_files,
  'common/opencl/*.c', 'common/runtime/*.c', 'common/primitives/**/*.c', 'common/engine/*.c',
  'common/plot/*.c',
  check: true,
).stdout().split()

core_lib = static_library('core', core_sources, filter_sources, kernel_sources, builtin_list,
  dependencies: core_deps,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

# For tests that reach below the public interface.
core_static_dep = declare_dependency(link_whole: core_lib, dependencies: core_deps)

version_script = meson.current_source_dir() / 'exports.map'
# A library that owns threads and an OpenCL driver must never be unloaded.
library_link_args = cc.get_supported_link_arguments(
  '-Wl,--version-script=' + version_script, '-Wl,-z,nodelete',
)

libpixtally = shared_library('pixtally',
  link_whole: core_lib,
  dependencies: core_deps,
  link_args: library_link_args,
  link_depends: version_script,
  version: meson.project_version(),
  install: not get_option('wheel'),
  # For engine/side_file.c, which may load the codecs.
  build_rpath: '$ORIGIN/io',
  install_rpath: '$ORIGIN',
)
core_dep = declare_dependency(link_with: libpixtally, include_directories: public_includes)

if not get_option('wheel')
  install_subdir('include/pixtally', install_dir: get_option('includedir'))
endif
