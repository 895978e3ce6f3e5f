# For the sample data of AWS's CardDemo. Give --data its folder app.
name: carddemo
schema: schema.sql

sources:
  customer: {file: data/EBCDIC/AWS.M2.CARDDEMO.CUSTDATA.PS, copybook: cpy/CVCUS01Y.cpy, key: CUST_ID}
  account:  {file: data/EBCDIC/AWS.M2.CARDDEMO.ACCTDATA.PS, copybook: cpy/CVACT01Y.cpy, key: ACCT_ID}
  card:     {file: data/EBCDIC/AWS.M2.CARDDEMO.CARDDATA.PS, copybook: cpy/CVACT02Y.cpy, key: CARD_NUM}
  xref:     {file: data/EBCDIC/AWS.M2.CARDDEMO.CARDXREF.PS, copybook: cpy/CVACT03Y.cpy, linkOnly: true}
  posting:  {file: data/EBCDIC/AWS.M2.CARDDEMO.DALYTRAN.PS, copybook: cpy/CVTRA06Y.cpy, key: DALYTRAN_ID}

links:
  - {from: xref.XREF_CUST_ID, to: customer, back: xrefs}
  - {from: xref.XREF_ACCT_ID, to: account, back: xrefs}
  - {from: xref.XREF_CARD_NUM, to: card, back: xrefs}
  - {from: posting.DALYTRAN_CARD_NUM, to: card, back: postings}

useCases:
  - {name: cardholder, root: customer, mappers: [customers]}

mappers:
  customers:
    columns: {id: customer.CUST_ID, name: customer.CUST_LAST_NAME, ssn: digits(customer.CUST_SSN)}
    children: {accounts: "unique(map(customer.xrefs, .account))"}
  accounts:
    columns: {id: account.ACCT_ID, customer_id: parent.id, balance: account.ACCT_CURR_BAL}
    children: {cards: "map(account.xrefs, .card)"}
  cards:
    columns: {number: card.CARD_NUM, account_id: parent.id}
    children: {transactions: card.postings}
  transactions:
    columns: {id: posting.DALYTRAN_ID, card_number: parent.number, amount: posting.DALYTRAN_AMT}

totals:
  - {source: account.ACCT_CURR_BAL, target: accounts.balance}
  - {source: posting.DALYTRAN_AMT, target: transactions.amount}
