from research.ui.chat import show_chat

show_chat()
