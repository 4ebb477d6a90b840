cmake_minimum_required(VERSION 3.20)
project(girsdf)

option(GIRSDF_INSTALL_PYTHON "Install girsdf_ros and its command; pip does that itself" ON)

find_package(ament_cmake REQUIRED)
find_package(action_msgs REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)
include(cmake/drop_missing_includes.cmake)

file(GLOB messages RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS msg/*.msg action/*.action)
rosidl_generate_interfaces(girsdf ${messages} DEPENDENCIES geometry_msgs sensor_msgs std_msgs)

# `ros2 run girsdf NAME` exists for each node, girsdf_ros/nodes/NAME.py.
file(GLOB nodes CONFIGURE_DEPENDS girsdf_ros/nodes/*.py)
list(FILTER nodes EXCLUDE REGEX "/(__init__|graph)\\.py$")
foreach(node ${nodes})
  get_filename_component(name "${node}" NAME_WE)
  install(PROGRAMS resource/bin/node DESTINATION lib/girsdf RENAME "${name}")
endforeach()

install(DIRECTORY config launch DESTINATION share/girsdf PATTERN __pycache__ EXCLUDE)
install(DIRECTORY resource DESTINATION share/girsdf PATTERN bin EXCLUDE)
if(GIRSDF_INSTALL_PYTHON)
  ament_python_install_package(girsdf_ros)
  install(PROGRAMS resource/bin/girsdf DESTINATION bin)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
