"""Sphinx settings."""

import ssp

project = "species-sampling"
author = "The species-sampling developers"
release = ssp.__version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
exclude_patterns = ["_build"]
default_role = "literal"
html_theme = "furo"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_param = False  # types such as "array of shape (n,)" are prose, not references
napoleon_custom_sections = [("Attributes", "params_style")]
