<?xml version="1.0" encoding="UTF-8"?>
<Invoice xmlns="urn:oasis:names:specification:ubl:schema:xsd:Invoice-2">
<ID>RE-2031-0417</ID><IssueDate>2031-04-09</IssueDate><InvoiceTypeCode>380</InvoiceTypeCode>
<Note>Erfundenes Beispiel / invented sample</Note><DocumentCurrencyCode>EUR</DocumentCurrencyCode>
<AccountingSupplierParty><Party><PartyName><Name>Die Seilerei</Name></PartyName>
 <PartyTaxScheme><CompanyID>12/345/67890</CompanyID><TaxScheme><ID>FC</ID></TaxScheme></PartyTaxScheme>
 <PartyTaxScheme><CompanyID>DE 999999995</CompanyID><TaxScheme><ID>VAT</ID></TaxScheme></PartyTaxScheme>
 <PartyLegalEntity><RegistrationName>Seilerei Möwenort GmbH</RegistrationName></PartyLegalEntity></Party></AccountingSupplierParty>
<AccountingCustomerParty><Party><PartyName><Name>Werft Nebelhorn KG</Name></PartyName></Party></AccountingCustomerParty>
<PaymentMeans><PayeeFinancialAccount><ID>DE89 3704 0044 0532 0130 00</ID></PayeeFinancialAccount></PaymentMeans>
<TaxTotal><TaxAmount currencyID="EUR">190</TaxAmount></TaxTotal>
<LegalMonetaryTotal><TaxExclusiveAmount>1000</TaxExclusiveAmount><TaxInclusiveAmount>1190</TaxInclusiveAmount>
 <PayableAmount>1190.0</PayableAmount></LegalMonetaryTotal>
<InvoiceLine><InvoicedQuantity unitCode="MTR">12.125</InvoicedQuantity><LineExtensionAmount>970</LineExtensionAmount>
 <Item><Name>Tauwerk</Name></Item></InvoiceLine>
<InvoiceLine><LineExtensionAmount>30</LineExtensionAmount><Item><Name>Versand</Name></Item></InvoiceLine></Invoice>
