# Finds rdma-core. Defines RdmaCore::ibverbs and RdmaCore::rdmacm.
find_path(RdmaCore_ibverbs_INCLUDE_DIR infiniband/verbs.h)
find_path(RdmaCore_rdmacm_INCLUDE_DIR rdma/rdma_cma.h)
find_library(RdmaCore_ibverbs_LIBRARY ibverbs)
find_library(RdmaCore_rdmacm_LIBRARY rdmacm)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(RdmaCore REQUIRED_VARS
  RdmaCore_ibverbs_LIBRARY RdmaCore_ibverbs_INCLUDE_DIR
  RdmaCore_rdmacm_LIBRARY RdmaCore_rdmacm_INCLUDE_DIR)

foreach(part ibverbs rdmacm)
  mark_as_advanced(RdmaCore_${part}_LIBRARY RdmaCore_${part}_INCLUDE_DIR)
  if(RdmaCore_FOUND AND NOT TARGET RdmaCore::${part})
    add_library(RdmaCore::${part} UNKNOWN IMPORTED)
    set_target_properties(RdmaCore::${part} PROPERTIES
      IMPORTED_LOCATION "${RdmaCore_${part}_LIBRARY}"
      INTERFACE_INCLUDE_DIRECTORIES "${RdmaCore_${part}_INCLUDE_DIR}")
  endif()
endforeach()
