"""Builds the egg that scrapyd runs. The model travels inside it."""

from setuptools import find_packages, setup

setup(
    name="plaingoods",
    version="1.0",
    packages=find_packages(include=["plaingoods*"]),
    package_data={"plaingoods": ["models/*"]},
    entry_points={"scrapy": ["settings = plaingoods.settings"]},
)
