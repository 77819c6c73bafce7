"""Who may use the app: anyone at this computer or, with sign-in set up, the accounts on its list.

`gate.SignInGate` stands in front of every request, so the app's pages hold no checks of their own.
"""
