from pathlib import Path

from setuptools import setup

lines = Path(__file__).with_name("requirements.txt").read_text().splitlines()
requirements = [line for line in lines if not line.startswith("#")]
setup(install_requires=[*requirements, "opencv-python-headless>=4.5"])
