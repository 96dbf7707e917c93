"""Tests in a browser. This is a package so that they can share one."""
