"""What earlier releases wrote in a log, read into today's shapes. No other module knows the old ones.

An old part is told by its shape and not by the log's format, because `inspect score` and `eval-retry` put old
and new parts in one log. Upgrading works on the stored data alone, and never changes the file.
"""
