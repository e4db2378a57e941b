"""Type 15: the layout of type 13, with distractor angles that fall into categories."""

from popout.stimuli.types.heterogeneity import Heterogeneity


class Categorisation(Heterogeneity):
    number = 15
    title = "distractor categorisation"
