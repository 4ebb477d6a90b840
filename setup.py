"""The pip install: setuptools packs girsdf_ros, and the CMake project that colcon builds
generates the messages and lays out the ROS package under the environment's prefix."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import ament_package
import numpy as np
from setuptools import Command, Distribution, setup

ROOT = Path(__file__).resolve().parent
# A third party builds the ROS wheels, so their versions are exact.
ROS_WHEELS = [
    "ros-jazzy-action-msgs==2.0.3",
    "ros-jazzy-diagnostic-msgs==5.3.6",
    "ros-jazzy-geometry-msgs==5.3.6",
    "ros-jazzy-rclpy==7.1.6",
    "ros-jazzy-rmw-fastrtps-cpp==8.4.3",
    "ros-jazzy-sensor-msgs==5.3.6",
    "ros-jazzy-std-srvs==5.3.6",
    "ros-jazzy-trajectory-msgs==5.3.6",
    "ros-jazzy-visualization-msgs==5.3.6",
]


class RosDistribution(Distribution):
    def has_data_files(self) -> bool:
        return True

    has_data = has_data_files  # the name that editable installs ask by

    def has_ext_modules(self) -> bool:
        # The generated messages are compiled, so the wheel suits one Python and one platform.
        return True


class InstallRosPackage(Command):
    """Stands in for `install_data`, which both ordinary and editable wheels run."""

    install_dir: str | None

    def initialize_options(self) -> None:
        self.install_dir = None

    def finalize_options(self) -> None:
        self.set_undefined_options("install", ("install_data", "install_dir"))

    def get_outputs(self) -> list[str]:
        return []

    def run(self) -> None:
        site_packages = Path(ament_package.__file__).parents[1]
        ros_prefix = str(site_packages.parents[2])
        environment = {
            **os.environ,
            "AMENT_PREFIX_PATH": ros_prefix,
            "CMAKE_PREFIX_PATH": ros_prefix,
            "LD_LIBRARY_PATH": f"{ros_prefix}/lib",
        }
        prefix = Path(str(self.install_dir)).resolve()
        options = {
            "BUILD_TESTING": "OFF",
            "CMAKE_BUILD_TYPE": "Release",
            "CMAKE_INSTALL_PREFIX": prefix,
            "GIRSDF_INSTALL_PYTHON": "OFF",
            "Python3_EXECUTABLE": sys.executable,
            "Python3_NumPy_INCLUDE_DIR": np.get_include(),
        }
        with tempfile.TemporaryDirectory() as build:
            for arguments in (
                ["-S", str(ROOT), "-B", build, *(f"-D{k}={v}" for k, v in options.items())],
                ["--build", build, "--parallel", str(os.cpu_count())],
                ["--install", build, "--strip"],
            ):
                subprocess.run(["cmake", *arguments], env=environment, check=True)
        # ament describes the messages as a second distribution named girsdf, which misleads pip.
        for description in prefix.glob("lib/*/site-packages/*.egg-info"):
            shutil.rmtree(description)


manifest = ElementTree.parse(ROOT / "package.xml")
libraries = (ROOT / "requirements.txt").read_text().splitlines()
setup(
    version=manifest.findtext("version", ""),
    description=manifest.findtext("description", ""),
    install_requires=ROS_WHEELS + [line for line in libraries if not line.startswith("#")],
    distclass=RosDistribution,
    cmdclass={"install_data": InstallRosPackage},
)
