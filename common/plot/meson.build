# Only cairo's header is needed to build: raster.c opens the library when it is first used.
cairo_headers = dependency('cairo', include_type: 'system').partial_dependency(compile_args: true)

plot_lib = static_library('plot', 'axis.c', 'chart.c', 'plot.c', 'raster.c', 'svg.c',
  dependencies: [support_dep, cairo_headers],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

# Whoever uses this also links the core, shared or static.
plot_dep = declare_dependency(link_with: plot_lib, dependencies: support_dep)
