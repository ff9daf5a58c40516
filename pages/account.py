from research.ui.account import show_account

show_account()
