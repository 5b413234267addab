fields:
  - name: company
    extract: registered name of the business
  - name: date
    extract: without the time
  - name: address
    extract: of the business, all lines, without phone numbers
  - name: total
    extract: final amount to pay, after tax and rounding
