"""Learning from a spider's own items, and standing in for its selectors when they break.

`sample` keeps pages with their items, and `training` turns those into what is `learned`, in the
spider's own `spelling`. `watch` counts each page for the health check, and `healer` decides what to
fill. `selectors` tells the author the fix. `shadow` only compares.
"""
