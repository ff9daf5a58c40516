from research.ui.knowledge.page import show_knowledge

show_knowledge()
