cmakedir = $(libdir)/cmake/gpucore
cmake_DATA = cmake/gpucoreConfig.cmake cmake/gpucoreConfigVersion.cmake
EXTRA_DIST += cmake/gpucoreConfig.cmake.in
CLEANFILES += cmake/gpucoreConfig.cmake

cmake/gpucoreConfig.cmake: cmake/gpucoreConfig.cmake.in gpucore.pc
	$(AM_V_GEN)sed -e "s|[@]include_from_lib@|$$(realpath -ms --relative-to='$(libdir)' '$(includedir)')|" \
		-e "s|[@]static_needs@|$$(sed -n 's/^Libs.private: //p' gpucore.pc)|" $< >$@
