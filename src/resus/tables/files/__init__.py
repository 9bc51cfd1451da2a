"""From a file or a frame to its headers and cells, before they mean anything."""
