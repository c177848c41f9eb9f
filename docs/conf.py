"""The manual as a site: sphinx-build docs site."""

project = "gxai"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 3
autodoc_typehints = "none"
napoleon_use_ivar = True
default_role = "code"
html_theme_options = {"page_width": "1150px", "sidebar_width": "250px"}
autodoc_default_options = {
    "exclude-members": ",".join(
        f"set_{name}_request" for name in ("fit", "score", "predict", "predict_proba")
    )
}
