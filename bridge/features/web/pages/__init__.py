"""The pages, one module and one template each, in the order of the sidebar."""

from bridge.features.web.pages import knowledge, models, overview, questions, settings

PAGES = [overview.PAGE, models.PAGE, questions.PAGE, knowledge.PAGE, settings.PAGE]
