"""CUDA inside other files: strings of Python and C++, notebook cells, and templates.

A *host* is such a file. Each *snippet* of CUDA in it is decoded, layer by layer, into a file of its own, which is all
that the engine sees. A *hole* is a place that the host fills in later; it becomes a name that nothing defines.
Findings and edits go back through the same layers, and an edit counts only if the host then decodes to the text that
the engine checked. No host is ever run.
"""

from resync.embedded.hosts import Hosts
from resync.embedded.kinds import HOST_NAME, host_of
from resync.embedded.session import HostSession

__all__ = ["HOST_NAME", "HostSession", "Hosts", "host_of"]
