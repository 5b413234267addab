fields:
  - name: organisation
    extract: The name of the company or organisation whose page this is.
  - name: phone
    extract: Its telephone number.
  - name: street
    extract: Its house number and street name, without city or postcode.
  - name: city
    extract: The name of its city, without state or postcode.
