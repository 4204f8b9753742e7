ask: {"mail/send(to != *@example.com)": This message leaves the company.}
deny: ["*/purge_*"]
budget: {usd: 5, per: day}
