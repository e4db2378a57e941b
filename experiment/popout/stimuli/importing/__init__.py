"""Adopt images that were made elsewhere: the published SID4VAM set, or a lab's own."""
