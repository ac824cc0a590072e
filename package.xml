<?xml version="1.0"?>
<?xml-model href="http://download.ros.org/schema/package_format3.xsd" schematypens="http://www.w3.org/2001/XMLSchema"?>
<package format="3">
  <name>manet_ros</name>
  <version>0.12.0</version>
  <description>RGB + thermal object tracking with MANet</description>
  <maintainer email="maintainers@example.org">The manet_ros maintainers</maintainer>
  <license>MIT</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>ament_cmake_python</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>

  <depend>builtin_interfaces</depend>
  <depend>geometry_msgs</depend>
  <depend>std_msgs</depend>

  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>cv_bridge</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>message_filters</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rosidl_default_runtime</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>vision_msgs</exec_depend>

  <exec_depend>python3-filelock</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-natsort</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-packaging</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-tabulate</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>python3-venv</exec_depend>
  <exec_depend>python3-yaml</exec_depend>

  <!-- These come from requirements.txt, so rosdep skips them unless asked. It would install the pip
       keys system-wide, over a vendor's torch and cv_bridge's NumPy, and Ubuntu's pydantic is
       version 1. charset-normalizer and safetensors have no rosdep key. -->
  <exec_depend condition="$MANET_ROSDEP == all">python3-huggingface-hub-pip</exec_depend>
  <exec_depend condition="$MANET_ROSDEP == all">python3-onnxruntime-pip</exec_depend>
  <exec_depend condition="$MANET_ROSDEP == all">python3-pydantic</exec_depend>
  <exec_depend condition="$MANET_ROSDEP == all">python3-pytorch-pip</exec_depend>
  <exec_depend condition="$MANET_ROSDEP == all">python3-rosbags-pip</exec_depend>
  <exec_depend condition="$MANET_ROSDEP == all">python3-tensorboard-pip</exec_depend>

  <member_of_group>rosidl_interface_packages</member_of_group>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
